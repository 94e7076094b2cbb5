PYTHON ?= python3
PORT ?= 3000
VENV ?= .venv
BIN := $(VENV)/bin

export DAGSTER_HOME := $(CURDIR)/.dagster
INSTANCE := dagster.yaml

ifdef RIDESCORE_POSTGRES_URL
INSTANCE += dagster-postgres.yaml
export RIDESCORE_DRIFT_DATABASE := $(value RIDESCORE_POSTGRES_URL)
# dagster-postgres works only with psycopg2, and SQLAlchemy reads a plain URL as psycopg 3.
export DAGSTER_POSTGRES_URL := $(patsubst postgres://%,postgresql+psycopg2://%,$(patsubst postgresql://%,postgres://%,$(value RIDESCORE_POSTGRES_URL)))
endif

.PHONY: build test ui lint install home

build: home
	$(BIN)/ridescore build

ui: home
	$(BIN)/dagster dev --workspace workspace.yaml --host 127.0.0.1 --port $(PORT)

test: install
	$(BIN)/pytest --numprocesses auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/ridescore describe --validate

home: install
	@mkdir -p "$$DAGSTER_HOME"
	@cat $(INSTANCE) > "$$DAGSTER_HOME/dagster.yaml"
	$(if $(value RIDESCORE_POSTGRES_URL),$(BIN)/ridescore drift migrate)

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@
