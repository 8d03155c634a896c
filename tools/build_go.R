# Builds the shipped GO sets. Needs Debian's r-bioc-org.hs.eg.db and r-bioc-go.db.
# Run from the project root: Rscript tools/build_go.R
suppressMessages({library(org.Hs.eg.db); library(GO.db)})

# Biological processes, each with the genes of all its descendants.
links <- toTable(org.Hs.egGO2ALLEGS)
links <- links[links$Ontology == "BP", ]
symbols <- toTable(org.Hs.egSYMBOL)
sets <- lapply(split(symbols$symbol[match(links$gene_id, symbols$gene_id)], links$go_id),
               function(genes) sort(unique(genes), method = "radix"))
sets <- sets[lengths(sets) >= 10 & lengths(sets) <= 500]

lines <- paste(Term(names(sets)), names(sets), vapply(sets, paste, "", collapse = "\t"), sep = "\t")
file <- gzfile("src/oncoweave/reference/tables/go_processes.gmt.gz", "w", compression = 9)
writeLines(lines, file)
close(file)
