import tomllib


def test_each_package_of_the_wheel_is_marked_as_typed(pytestconfig):
    root = pytestconfig.rootpath
    project = tomllib.loads((root / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    found = [path.parent for path in root.glob("*/semblant*/__init__.py")]
    assert sorted(root / package for package in wheel["packages"]) == sorted(found)
    assert [p for p in wheel["packages"] if not (root / p / "py.typed").is_file()] == []
