file(GLOB definitions CONFIGURE_DEPENDS *.proto)
set(generated_root ${PROJECT_BINARY_DIR}/generated)
foreach(definition ${definitions})
  cmake_path(GET definition STEM name)
  list(APPEND generated ${generated_root}/proto/${name}.pb.cc ${generated_root}/proto/${name}.pb.h)
endforeach()
file(MAKE_DIRECTORY ${generated_root})
add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc --cpp_out=lite:${generated_root} -I ${PROJECT_SOURCE_DIR} ${definitions}
  DEPENDS ${definitions})

add_library(messages STATIC ${generated})
target_include_directories(messages SYSTEM PUBLIC ${generated_root})
# ONNX needs the full library, and a program must not have both.
target_link_libraries(messages PUBLIC protobuf::libprotobuf)

folder_library(proto USES base messages)
