# Two targets; see docs/engines.md. Build from the repository's root. Nothing is compiled in either.
#   docker build -f docker/Dockerfile --target caffe -t irismask:caffe .
#   docker build -f docker/Dockerfile --target torch -t irismask:torch .

# Any GPU that a wheel of PyTorch serves. PyTorch's wheels bring their own CUDA, so the base needs none.
FROM python:3.14-slim-trixie AS torch
RUN apt-get update && apt-get install -y --no-install-recommends make && rm -rf /var/lib/apt/lists/*
ENV VENV=/opt/venv PIP_NO_CACHE_DIR=1 PIP_ONLY_BINARY=:all:
WORKDIR /irismask
COPY . .
# The default wheel needs Turing or later, and driver 580. `irismask doctor` names the one for other machines.
ARG TORCH=torch==2.13.0
# Caffe goes outside root's home, so that a container started with --user can run it.
RUN XDG_CACHE_HOME=/opt RATTLER_CACHE_DIR=/opt/rattler make setup /opt/venv/.torch TORCH="$TORCH" && rm -rf /opt/rattler
ENV IRISMASK_ENGINE=torch IRISMASK_CAFFE=/opt/irismask/caffe/bin/caffe PATH=/opt/venv/bin:$PATH
# With --user, HOME is / and cannot be written. Downloads go to the mounted runs/, which also keeps them.
ENV HOME=/tmp XDG_CACHE_HOME=/irismask/runs/.cache
CMD ["make"]

# conda-forge's Python runs on Ubuntu 16.04's glibc, which the official Python images' does not.
# So do its builds of these libraries, whose wheels need a later one.
FROM mambaorg/micromamba:2.3.2 AS python
USER root
RUN CONDA_OVERRIDE_GLIBC=2.23 micromamba create --yes --prefix /opt/python --channel conda-forge \
    python=3.14 pip av h5py matplotlib-base numpy scipy

# GPUs up to Pascal, on BVLC's own build: CUDA 8, cuDNN 6, and pycaffe in Python 2.7.
FROM bvlc/caffe:gpu AS caffe
COPY --from=python /opt/python /opt/python
ENV VENV=/opt/python PIP_NO_CACHE_DIR=1 PIP_ONLY_BINARY=:all: LANG=C.UTF-8 \
    IRISMASK_CAFFE=/opt/caffe/build/tools/caffe IRISMASK_CAFFE_PYTHON=/usr/bin/python2.7
WORKDIR /irismask
COPY . .
# ONNX Runtime has no build for this glibc, and pip cannot be told to skip a dependency. py-rattler only installs Caffe,
# which is here already. Of the other libraries it takes the latest builds that run here.
RUN sed -i -E '/^ *"(onnx|py-rattler)/d; s/^( +"[a-z0-9-]+)>=[0-9.]+"/\1"/' pyproject.toml \
    && make setup PYTHON=/opt/python/bin/python
# After the image's own PATH, so that `python` stays the one that has pycaffe.
ENV PATH=$PATH:/opt/python/bin HOME=/tmp XDG_CACHE_HOME=/irismask/runs/.cache
CMD ["make"]
