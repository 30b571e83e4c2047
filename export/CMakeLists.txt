embed_text(score.py kScoreScript)
folder_library(export USES data models store onnx_messages)
