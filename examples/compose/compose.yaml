# A head, a submit node and two workers.
#
#   condorbox build --tag local
#   condorbox secret poolpasswd
#   docker compose up -d --wait
#   docker compose exec submit condorbox-node shell

x-node: &node
  restart: unless-stopped
  secrets: [poolpasswd]
  environment:
    CONDOR_HOST: head
    SHARED_HOMES: "yes" # so that ~ is the same folder in a shell and in a job
    NVIDIA_VISIBLE_DEVICES: void # or a CUDA base may get every GPU. Leave this off a worker that you give some
  healthcheck:
    test: [CMD, condorbox-node, ready]
    interval: 5s
    start_period: 60s

services:
  head:
    <<: *node
    image: ${CONDORBOX_REPOSITORY:-localhost/condorbox}/head:${CONDORBOX_TAG:-local}

  submit:
    <<: *node
    image: ${CONDORBOX_REPOSITORY:-localhost/condorbox}/submit:${CONDORBOX_TAG:-local}
    volumes:
      - submit:/var/lib/htcondor # the queue
      - homes:/var/lib/htcondor/home
      - submit:/var/lib/htcondor-volume # where the node finds any homes that are still on that volume, to move them

  worker:
    <<: *node
    image: ${CONDORBOX_REPOSITORY:-localhost/condorbox}/worker-gpu:${CONDORBOX_TAG:-local}
    shm_size: 1g # for MPI
    volumes:
      - homes:/var/lib/htcondor/home
    deploy:
      replicas: 2
      resources:
        limits: { cpus: "1", memory: 2g } # a worker offers what it is given

networks:
  default:
    internal: true # remove this if jobs need to reach anything outside the pool

secrets:
  poolpasswd:
    file: ${CONDORBOX_PASSWORD_FILE:-./poolpasswd}

volumes:
  submit:
  homes:
