embed_text(page.css kStyleSheet)
folder_library(report USES metrics nlohmann_json::nlohmann_json)
