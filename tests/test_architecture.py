import ast

LAYERS = [
    "cli",
    "reproduction",
    "convert",
    "training",
    "evaluation",
    "matching",
    "outputs",
    "inference",
    "classical",
    "engines",
    "runs",
    "nets",
    "data",
    "recognition",
    "geometry",
    "caffeio",
    "maps",
    "metrics",
    "forks",
    "parallel",
    "files",
    "cores",
    "options",
    "host",
    "errors",
    "__version__",
]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_down(repository):
    package = repository / "python" / "irismask"
    upward = [
        (path.name, module)
        for path in package.rglob("*.py")
        if (home := path.relative_to(package).parts[0].removesuffix(".py")) not in ("__init__", "__main__")
        for module in imported_modules(path)
        if module.startswith("irismask.") and LAYERS.index(module.split(".")[1]) < LAYERS.index(home)
    ]
    assert upward == []
