# Adds a shared folder, and an account for its owner, to compose.yaml:
#
#   export CONDORBOX_SHARE=~/analysis CONDORBOX_USER=$(id -un):$(id -u):$(id -g)
#   docker compose -f compose.yaml -f share.yaml up -d --wait
#   docker compose exec submit condorbox-node shell --chdir "$CONDORBOX_SHARE"
#
# Keep poolpasswd out of that folder.

x-sharing: &sharing
  environment:
    SHARED_DIRS: ${CONDORBOX_SHARE:?name the folder to share, by its full path}
    SUBMIT_USER: ${CONDORBOX_USER:?name its owner, as NAME:UID:GID}
  security_opt: [label=disable] # or SELinux would refuse the folder, unless it were relabelled
  volumes:
    - type: bind
      source: ${CONDORBOX_SHARE}
      target: ${CONDORBOX_SHARE}

services:
  submit: *sharing
  worker: *sharing
