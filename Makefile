# irismask. `make` alone lists the targets.

NET = basic
DATASET = casia4i
# Left empty, these take irismask's defaults: data, caffe, the net's own length and size, runs/NET-DATASET.
DATA =
ENGINE =
ITER =
SIZE =
OUT =
# For your own data; see docs/datasets.md.
SPLIT =
FOLD =
IRIS_VALUE =
SEED =
# bezerra: the second paper's split and detector.
PROTOCOL =
# For `make reproduce`; see docs/reproduce.md. The first three are comma-separated, and empty for all.
METHODS =
DATASETS =
PROTOCOLS =
SHARE =
NARROW =
BATCH =
WORKERS =
SCHEDULER =
DRY_RUN =
# Any further options of the command, as you would type them.
ARGS =

PYTHON = python$(shell cat .python-version)
VENV ?= .venv
# pip's arguments for PyTorch. Typed on the command line, they replace an installed one; see docs/engines.md.
TORCH ?= torch==2.13.0
TORCH_TYPED = $(filter command line,$(origin TORCH))

BIN = $(VENV)/bin
IRISMASK = $(BIN)/irismask
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary
WANTS_TORCH = $(filter torch,$(or $(ENGINE),$(IRISMASK_ENGINE)))
ENGINE_SETUP = $(if $(WANTS_TORCH),$(VENV)/.torch,setup)

quote = '$(subst ','\'',$1)'
# What was typed is text: make expands no $ in it, here or when passing it on to the environment.
unexport NET DATASET DATA OUT SPLIT METHODS DATASETS ARGS
text = $(call quote,$(value $1))
option = $(if $(value $2),--$1 $(call text,$2))
RUN_OPTIONS = $(call text,NET) $(call text,DATASET) $(call option,data,DATA) $(call option,out,OUT) \
	$(call option,size,SIZE) $(call option,iterations,ITER) $(call option,split,SPLIT) \
	$(call option,fold,FOLD) $(call option,iris-value,IRIS_VALUE) $(call option,seed,SEED) \
	$(call option,protocol,PROTOCOL)
WHICH_RUN = $(if $(value OUT),$(call text,OUT),$(call option,net,NET) $(call option,dataset,DATASET) $(call option,fold,FOLD) \
	$(call option,protocol,PROTOCOL) $(call option,split,SPLIT) $(call option,iris-value,IRIS_VALUE))

.PHONY: help demo test setup train evaluate prepare reproduce bench lite results prototxt proto
.NOTPARALLEL:

help:
	@sed -n 's/^\([a-z]*\):.*## /make \1\t/p' Makefile | expand -t 16

demo: $(ENGINE_SETUP) ## Train, evaluate and segment on rendered eyes
	$(BIN)/python tools/render_eyes.py runs/demo-eyes
	$(IRISMASK) train basic runs/demo-eyes --size 96x72 --iterations 600 --out runs/demo $(call option,engine,ENGINE)
	$(IRISMASK) evaluate runs/demo
	$(IRISMASK) segment runs/demo-eyes/images --model runs/demo -o runs/demo/segmented

test: setup $(VENV)/.torch $(VENV)/.dev ## Lint, type-check and test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal $(value ARGS)

setup: $(VENV)/.irismask ## Only set up: .venv, and Caffe
	@caffe=$$($(IRISMASK) setup-caffe) && { [ "$$caffe" -ef $(BIN)/caffe ] || ln -sf "$$caffe" $(BIN)/caffe; }

train: $(ENGINE_SETUP) ## Train or resume: NET= DATASET= DATA= ENGINE= ITER= SIZE= OUT=
	@$(IRISMASK) train $(RUN_OPTIONS) $(call option,engine,ENGINE) $(value ARGS)

evaluate: $(if $(ENGINE),$(ENGINE_SETUP),$(VENV)/.irismask) ## Score a run: NET= DATASET=, or OUT=
	@$(IRISMASK) evaluate $(WHICH_RUN) $(call option,data,DATA) $(call option,engine,ENGINE) $(value ARGS)

prepare: $(ENGINE_SETUP) ## Write the LMDB, nets and solver, and print the `caffe train` line
	@$(IRISMASK) prepare $(RUN_OPTIONS) $(value ARGS)

# NET and DATASET have defaults for the other targets, so here they count only when they are typed.
either = $(if $(value $1),$1,$(if $(filter command line,$(origin $2)),$2))
reproduce: $(ENGINE_SETUP) $(if $(SCHEDULER),$(VENV)/.cluster) ## Both papers' experiments, and a report: DATA= METHODS= DATASETS= PROTOCOLS= SHARE= DRY_RUN=1
	@$(IRISMASK) reproduce $(call option,data,DATA) $(call option,out,OUT) $(call option,engine,ENGINE) \
		$(call option,method,$(call either,METHODS,NET)) $(call option,dataset,$(call either,DATASETS,DATASET)) \
		$(call option,protocol,$(call either,PROTOCOLS,PROTOCOL)) $(call option,share,SHARE) $(call option,iterations,ITER) \
		$(call option,size,SIZE) $(call option,narrow,NARROW) $(call option,batch-size,BATCH) \
		$(call option,seed,SEED) $(call option,workers,WORKERS) $(call option,scheduler,SCHEDULER) \
		$(if $(filter-out 0,$(DRY_RUN)),--dry-run) $(value ARGS)

bench: setup $(VENV)/.torch ## Time the engines, the models and the commands: SIZE=
	$(BIN)/python tools/bench.py $(call option,size,SIZE) $(value ARGS)

lite: $(VENV)/.torch ## Train the bundled lite and lashes again, and bundle them: DATA=
	@$(IRISMASK) train lite casiai3+iitd1+oz+oz_rendered+openeds+meye+portrait_eyes --engine torch --out runs/lite $(call option,data,DATA)
	$(BIN)/python tools/bundle.py runs/lite
	@$(IRISMASK) train lashes casia4i+iitd+oz --engine torch --out runs/lashes $(call option,data,DATA)
	$(BIN)/python tools/bundle.py runs/lashes

results: $(VENV)/.irismask ## Generate docs/results.md again from results/
	$(BIN)/python tools/write_results.py $(value ARGS)

prototxt: $(VENV)/.irismask ## Generate prototxt/ and solvers/ again
	$(BIN)/python tools/write_prototxt.py

# The last block is cut. It serves only the `CopyToProto` of pure-Python protobuf's descriptors, which nothing calls.
proto: $(VENV)/.dev ## Compile caffe.proto and fork.proto again
	$(BIN)/python -m grpc_tools.protoc -Ipython --python_out=python --pyi_out=python irismask/caffeio/caffe.proto \
		irismask/caffeio/fork.proto
	for file in python/irismask/caffeio/*_pb2.py; do \
		sed '/^if not _descriptor._USE_C_DESCRIPTORS/,$$d' $$file > $$file.cut && mv $$file.cut $$file || exit; done

$(VENV)/.irismask: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "irismask needs Python 3.14. Name one with PYTHON=.")'
	[ -x $(BIN)/pip ] || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	@touch $@

.PHONY: $(if $(TORCH_TYPED),$(VENV)/.torch)
$(VENV)/.torch: $(VENV)/.irismask
	$(if $(TORCH_TYPED),,$(BIN)/python -c 'import torch' 2>/dev/null ||) $(INSTALL) $(TORCH)
	@touch $@

$(VENV)/.cluster: $(VENV)/.irismask
	$(BIN)/python -c 'import distributed' 2>/dev/null || $(INSTALL) --editable '.[cluster]'
	@touch $@

$(VENV)/.dev: $(VENV)/.irismask
	$(INSTALL) --editable '.[dev]'
	@touch $@
