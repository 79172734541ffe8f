import sys

from stubgen.cli.main import main

sys.exit(main())
