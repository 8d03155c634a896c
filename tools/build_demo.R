# Builds the demo cohort from miniACC. Needs Debian's r-bioc-multiassayexperiment.
# Run from the project root: Rscript tools/build_demo.R
suppressMessages(library(MultiAssayExperiment))
data(miniACC)

save_table <- function(table, name) {
  path <- file.path("src/oncoweave/reference/tables/demo", paste0(name, ".tsv.gz"))
  write.table(table, gzfile(path, compression = 9), sep = "\t", quote = FALSE, row.names = FALSE)
}
save_layer <- function(experiment, name, corner, ids = rownames(miniACC[[experiment]])) {
  table <- data.frame(ids, assay(miniACC[[experiment]]), check.names = FALSE)
  names(table)[1] <- corner
  save_table(table, name)
}

save_layer("RNASeq2GeneNorm", "expression", "gene")
save_layer("gistict", "copy_number", "gene")
save_layer("Mutations", "mutations", "gene")
save_layer("miRNASeqGene", "mirna", "mirna")
# miniACC's row names take antibodies for genes (its PDK1 is PDPK1), so the antibody names are kept.
save_layer("RPPAArray", "protein", "antibody", rowData(miniACC[["RPPAArray"]])$Protein)
save_table(as.data.frame(colData(miniACC)), "clinical")
