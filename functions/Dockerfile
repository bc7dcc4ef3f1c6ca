# The images of the render and ocr functions, built from the top of the project: see docs/guides/deploying.md.
# They have not been built or run by the project.
FROM python:3.13-slim AS base
# Lambda runs an image as a user of its own, who can write only to /tmp.
ENV HOME=/tmp
WORKDIR /var/task
ENTRYPOINT ["/usr/local/bin/python", "-m", "awslambdaric"]
CMD ["app.handler"]

FROM base AS render
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium-headless-shell fonts-dejavu-core \
    && rm -r /var/lib/apt/lists
RUN --mount=target=/source,rw ZIG_GLOBAL_CACHE_DIR=/source/.zig-cache \
    pip install --no-cache-dir --only-binary=:all: --constraint /source/layers/core/requirements.lock \
    '/source[render]' 'awslambdaric>=3,<5'
# Chromium's sandbox needs user namespaces, which Lambda does not have.
ENV SONTRA_CHROMIUM_FLAGS="--no-sandbox --no-zygote"
COPY --chmod=644 functions/render/app.py .

FROM base AS ocr
RUN apt-get update \
    && apt-get install -y --no-install-recommends tesseract-ocr tesseract-ocr-vie \
    && rm -r /var/lib/apt/lists
RUN --mount=target=/source,rw ZIG_GLOBAL_CACHE_DIR=/source/.zig-cache \
    pip install --no-cache-dir --only-binary=:all: --constraint /source/layers/core/requirements.lock \
    '/source[ocr]' 'awslambdaric>=3,<5'
COPY --chmod=644 functions/ocr/app.py .
