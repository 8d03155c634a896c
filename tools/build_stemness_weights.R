# Builds the mRNAsi weights. Needs Debian's r-bioc-tcgabiolinks.
# Run from the project root: Rscript tools/build_stemness_weights.R
data(SC_PCBC_stemSig, dataBRCA, package = "TCGAbiolinks")

# TCGA's scale was set on the genes that share a symbol with its RSEM matrix, whose ids are SYMBOL|entrez.
symbol <- sub("\\|.*", "", rownames(dataBRCA))
entrez <- sub(".*\\|", "", rownames(dataBRCA))
weights <- SC_PCBC_stemSig[order(names(SC_PCBC_stemSig), method = "radix")]
row <- match(names(weights), symbol)
shared <- !is.na(row)

# Each gene's usual place in a TCGA sample, from 0 to 1, tells what leaving it out does to the score.
typical <- rep(NA, length(weights))
typical[shared] <- rowMeans(apply(as.matrix(dataBRCA)[row[shared], ], 2, rank)) / sum(shared)

table <- data.frame(gene = names(weights), entrez = entrez[row], weight = signif(weights, 9), typical = round(typical, 4))
write.table(table, gzfile("src/oncoweave/reference/tables/mrnasi.tsv.gz", compression = 9),
            sep = "\t", quote = FALSE, row.names = FALSE, na = "")
