"""Give this process to one of the submit node's users."""

import os
import pwd

from condorbox.rules.messages import Problem
from entrypoint.settings import node
from entrypoint.system import passwd, paths


def user(this: node.Node, chosen: str | None) -> passwd.Account:
    """Root becomes that user, or else the first. Anyone else stays who they are."""
    if not (users := this.users):
        raise Problem("this node has no users. Open the shell on the submit node")
    known = passwd.known()
    if (name := chosen or users[0]) not in users:
        late = ". One who has just been added may take 2 minutes to appear" if this.variables else ""
        raise Problem(f"there is no user {name!r}. The users are: {', '.join(users)}{late}")
    account = known[name]
    if os.geteuid() == 0:
        os.initgroups(account.name, account.gid)
        os.setgid(account.gid)
        os.setuid(account.uid)
    else:
        account = next((known[name] for name in users if known[name].uid == os.geteuid()), account)
        if chosen and account.name != name:
            raise Problem(f"only root can become {name}. Run this as root")
    return account


def asker(name: str | None) -> None:
    """For the job commands. Root may not submit. No program that we start gets the caller's variables."""
    if not (this := node.load()).serves("submit"):
        raise Problem("this node has no queue, so a job cannot start other jobs. Use condorbox on the submit node")
    if name or os.geteuid() == 0:
        user(this, name)
    for each in [each for each in os.environ if not each.upper().startswith("_CONDOR_") and each != "TZ"]:
        del os.environ[each]
    os.environ.update(HOME=pwd.getpwuid(os.getuid()).pw_dir, PATH=str(paths.BIN), CONDOR_CONFIG=str(paths.ROOT_CONFIG))
