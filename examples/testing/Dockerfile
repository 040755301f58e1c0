# Your project's tests, beside a whole pool. MINI is a mini image on a base that has Python and pytest.
#
#   condorbox build --role mini --base my-lab/image --tag local
#   docker build --tag my-tests .
#   docker run --rm my-tests
ARG MINI=localhost/condorbox/mini:local
FROM ${MINI}

COPY --chown=submituser . /home/submituser/project
WORKDIR /home/submituser/project
# HTCondor takes no job from root.
USER submituser
CMD ["python3", "-m", "pytest"]
