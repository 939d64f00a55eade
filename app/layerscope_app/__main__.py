import sys

from layerscope_app.cli.main import main

sys.exit(main())
