# Builds the shipped list of transcription factors: the genes under GO:0003700, "DNA-binding transcription factor
# activity". Needs Debian's r-bioc-org.hs.eg.db. Run from the project root: Rscript tools/build_factors.R
suppressMessages(library(org.Hs.eg.db))
ids <- unique(org.Hs.egGO2ALLEGS[["GO:0003700"]])
symbols <- sort(unique(unlist(mget(ids, org.Hs.egSYMBOL))), method = "radix")
file <- gzfile("src/oncoweave/reference/tables/factors.txt.gz", "w", compression = 9)
writeLines(symbols, file)
close(file)
