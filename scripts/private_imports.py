"""An import-linter contract: a package uses another only through its `__init__`."""

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class PrivateImports(Contract):
    """A module whose name begins with an underscore is for the package that holds it."""

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        faults = []
        for module in sorted(graph.modules):
            package, _, name = module.rpartition(".")
            top = ".".join(module.split(".")[:2])
            for importer in sorted(graph.find_modules_that_directly_import(module)):
                # Beyond its top package, any module but that package itself is private.
                owner = package if name.startswith("_") else top if module != top else "scanpath"
                if not f"{importer}.".startswith(f"{owner}."):
                    faults.append(f"{importer} imports {module}")
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for fault in check.metadata["faults"]:
            output.print_error(fault)
