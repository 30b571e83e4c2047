embed_text(page.css kStyleSheet)
folder_library(report USES metrics store)
