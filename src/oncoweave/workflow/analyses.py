"""The list of analyses: every package under `oncoweave.analyses`, each of which declares an `ANALYSIS`."""

from importlib import import_module
from pkgutil import iter_modules

from oncoweave import analyses
from oncoweave.engine.analysis import Analysis

_FOUND: list[Analysis] = [
    import_module(f"{analyses.__name__}.{module.name}").ANALYSIS for module in iter_modules(analyses.__path__)
]
ANALYSES = {analysis.name: analysis for analysis in sorted(_FOUND, key=lambda analysis: analysis.position)}
COMMANDS = {one.name: one for analysis in ANALYSES.values() for one in (analysis, *analysis.steps)}
EXPORTS = {name: target for analysis in COMMANDS.values() for name, target in analysis.exports.items()}
