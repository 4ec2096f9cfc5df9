import sys

from mmice.cli import main

sys.exit(main())
