embed_text(page.css kStyleSheet)
folder_library(report USES data metrics store)
