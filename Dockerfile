# Any base that has Python 3.15 and venv will do.
ARG BASE=python:3.15-slim

FROM ${BASE} AS build
# 1 installs from the wheels/ folder alone.
ARG PIP_NO_INDEX=0
ENV PATH=/opt/venv/bin:$PATH \
    PIP_CONSTRAINT=/source/deploy/constraints.txt \
    PIP_BUILD_CONSTRAINT=/source/deploy/constraints.txt
WORKDIR /source
COPY . .
RUN python -m venv /opt/venv \
    && mkdir -p wheels \
    && /opt/venv/bin/pip install --no-cache-dir --only-binary :all: --find-links wheels . \
    && /opt/venv/bin/pip uninstall --yes pip \
    && find /opt/venv -type d -name tests -prune -exec rm -r {} + \
    && mkdir -p /app/deploy \
    && cp -r app.py pages .streamlit /app \
    && cp deploy/*.py /app/deploy \
    && /opt/venv/bin/python /app/deploy/kernels.py \
    && chmod -R a+rX /app /opt/venv

FROM ${BASE}
COPY --from=build /opt/venv /opt/venv
COPY --from=build /app /app
RUN useradd --uid 10001 --no-create-home --home-dir /cache sgdlab && mkdir -m 1777 /cache && mkdir /lessons

# Fair shares, and what keeps memory level. The classroom benchmark reads this block.
ENV SGDLAB_MAX_CELLS=12000000 \
    SGDLAB_MAX_ROWS=500000 \
    SGDLAB_MAX_FEATURES=1000 \
    SGDLAB_MAX_UPLOAD_MB=50 \
    SGDLAB_MAX_WORK=30 \
    SGDLAB_HEAVY_JOBS=1 \
    SGDLAB_THREADS=1 \
    SGDLAB_CACHE_MB=512 \
    STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL=60 \
    MALLOC_ARENA_MAX=2 \
    MALLOC_MMAP_THRESHOLD_=900000 \
    MALLOC_TRIM_THRESHOLD_=16000000 \
    ARROW_DEFAULT_MEMORY_POOL=system

ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HOME=/cache \
    TMPDIR=/cache \
    NUMBA_CACHE_DIR=/cache/kernels \
    SGDLAB_LESSONS=/lessons \
    STREAMLIT_SERVER_ADDRESS=0.0.0.0 \
    STREAMLIT_SERVER_PORT=8501 \
    STREAMLIT_SERVER_HEADLESS=true

WORKDIR /app
USER 10001:10001
VOLUME /cache
EXPOSE 8501
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s CMD ["python", "-S", "deploy/health.py"]
ENTRYPOINT ["python", "deploy/start.py"]
