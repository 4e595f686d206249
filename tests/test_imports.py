from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_in_a_circle():
    """Import-linter compares siblings, so it would miss a circle through a package's `__init__.py`."""
    graph = grimp.build_graph("study", "pipelines", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules  # a circle raises, by name
