"""The list of analyses. A new one is a new package and a line here."""

from oncoweave.analyses import prognosis

ANALYSES = {analysis.name: analysis for analysis in (prognosis.ANALYSIS,)}
