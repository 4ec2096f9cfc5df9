"""`mmice` with faults put in. Each is set off by its word in a text, and raises an error that quotes that text."""

import sys

from mmice.cli import main
from mmice.explainer import Explainer
from mmice.explanation import Explanation
from mmice.ui import widgets
from mmice.ui.workspace import Workspace


def fault(owner, name, word):
    sound = getattr(owner, name)

    def faulty(*args, **more):
        if word in (quoted := repr((args[1:] if owner is Workspace else args, more))):
            raise ValueError(quoted)
        return sound(*args, **more)

    setattr(owner, name, faulty)


fault(widgets, "show", "FaultyPage")
fault(Workspace, "change", "FaultyCallback")
fault(Explainer, "explain", "FaultyJob")
fault(Explanation, "to_json", "FaultyDownload")
sys.exit(main(sys.argv[1:]))
