folder_library(net USES proto PkgConfig::zmq)
