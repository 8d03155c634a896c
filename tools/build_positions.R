# Builds the shipped gene positions. Needs Debian's r-bioc-tcgabiolinksgui.data, and the gene table.
# Run from the project root: Rscript tools/build_positions.R
data("gene.location.hg19", "gene.location.hg38", package = "TCGAbiolinksGUI.data")
tables <- "src/oncoweave/reference/tables"
genes <- read.delim(file.path(tables, "genes.tsv.gz"), quote = "", colClasses = "character")
ensembl <- strsplit(genes$ensembl, "|", fixed = TRUE)
by_ensembl <- setNames(rep(genes$symbol, lengths(ensembl)), unlist(ensembl))

for (build in c("hg19", "hg38")) {
  found <- get(paste0("gene.location.", build))
  found <- found[found$chromosome_name %in% c(1:22, "X", "Y"), ]
  # The surest id first: Ensembl's, the symbol, then Entrez's.
  options <- cbind(by_ensembl[found$ensembl_gene_id], genes$symbol[match(found$external_gene_name, genes$symbol)],
                   genes$symbol[match(found$entrezgene_id, genes$entrez)])
  rank <- apply(!is.na(options), 1, which.max)
  table <- data.frame(gene = options[cbind(seq_along(rank), rank)], chromosome = found$chromosome_name,
                      start = found$start_position, end = found$end_position, strand = found$strand)
  renamed <- table$gene != found$external_gene_name
  table <- table[order(table$gene, rank, renamed, table$start - table$end, table$chromosome, method = "radix"), ]
  table <- table[!is.na(table$gene) & !duplicated(table$gene), ]
  write.table(table, gzfile(file.path(tables, paste0("positions_", build, ".tsv.gz")), compression = 9),
              sep = "\t", quote = FALSE, row.names = FALSE)
}
