"""The pages and the API, in two processes of the submit node.

`service` speaks HTTP, under an account that can read no key and no home. For each request it sends an errand, such as
"list my jobs", to `keeper`, together with the visitor's token. The keeper is root. It checks the token, and runs the
errand in a new process under that user's account. `schema` declares each errand, and `errands` does the work.
"""

import sys

from entrypoint.system import paths

sys.path += (str(paths.RUNTIME / f"lib/python3/{name}.zip") for name in ("web", "kubernetes"))
