# Loads the arrays that harness.py wrote, then runs the script named first.
shapes <- jsonlite::read_json("shapes.json", simplifyVector = TRUE)
for (name in names(shapes)) {
  values <- readBin(name, "double", prod(shapes[[name]]))
  assign(name, if (length(shapes[[name]]) > 1) array(values, shapes[[name]]) else values)
}
arguments <- commandArgs(trailingOnly = TRUE)[-1]
seconds <- function(work) sum(system.time(work)[c("user.self", "sys.self")])
finish <- function(...) jsonlite::write_json(list(...), "answer.json", digits = NA, auto_unbox = TRUE, na = "null")
suppressMessages(source(commandArgs(trailingOnly = TRUE)[1]))
