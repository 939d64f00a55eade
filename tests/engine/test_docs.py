import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL
    )
    names = {}
    exec("\n".join(blocks), names)
    assert list(names["predictions"]) == ["wear", "flags"]


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(
            r"\]\(([^)#]+)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
        ):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
