ARG PYTHON_VERSION=3.12

# The full image has a compiler, for platforms on which a dependency has no wheel.
FROM python:${PYTHON_VERSION} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src

# Dependencies first, so that a change to the source reuses this layer.
COPY requirements/build.txt requirements/runtime.txt ./
RUN python -m venv --without-pip /opt/pagecover \
 && python -m pip install --require-hashes -r build.txt \
 && python -m pip --python /opt/pagecover install --require-hashes -r runtime.txt

COPY pyproject.toml README.md LICENSE ./
COPY streams streams
RUN python -m hatchling build --target wheel \
 && python -m pip --python /opt/pagecover install --no-deps dist/*.whl

FROM python:${PYTHON_VERSION}-slim
# For the text in SVG pictures, and in PDFs that do not embed their fonts.
RUN apt-get update \
 && apt-get install -y --no-install-recommends fontconfig-config fonts-dejavu-core \
 && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/pagecover pagecover \
 && install -d -o pagecover -g pagecover /var/lib/pagecover
COPY --from=build /opt/pagecover /opt/pagecover

# With glibc's default of eight arenas a core, scaling pictures on threads takes twice the memory.
ENV PATH=/opt/pagecover/bin:$PATH MALLOC_ARENA_MAX=2 PYTHONUNBUFFERED=1

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/pagecover
VOLUME /var/lib/pagecover
EXPOSE 6066

HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["python", "-c", "\
import http.client, os; \
worker = http.client.HTTPConnection('127.0.0.1', int(os.getenv('PAGECOVER_WEB__PORT', 6066))); \
worker.request('GET', '/healthz'); \
raise SystemExit(worker.getresponse().status != 200)"]

ENTRYPOINT ["pagecover"]
CMD ["worker", "--work-dir", "/var/lib/pagecover"]
