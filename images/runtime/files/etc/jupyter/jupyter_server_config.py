"""For the JupyterLab of libexec/notebook. The image's own Python runs this, on top of its config and the user's.

labconfig turns the visual debugger off. It would listen on a port at which any job on the worker could run code.
"""

import os
import sys

server = get_config().ServerApp  # type: ignore[name-defined]  # noqa: F821
server.base_url = os.environ["CONDORBOX_NOTEBOOK_PATH"]
sys.path.append(os.path.dirname(__file__))
