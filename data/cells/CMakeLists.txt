folder_library(cells USES base absl::time)
