// Writes small tables as Parquet files, with Arrow.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>

#include "base/os/file.h"

namespace clickmill {

using Array = std::shared_ptr<arrow::Array>;
using NamedArrays = std::vector<std::pair<std::string, Array>>;

// As in array_of(arrow::list(arrow::int32()), "[[1, 2], null]").
inline Array array_of(const std::shared_ptr<arrow::DataType>& type, const std::string& json) {
  PARQUET_ASSIGN_OR_THROW(Array array, arrow::json::ArrayFromJSONString(type, json));
  return array;
}

// For bytes that JSON cannot hold. An empty one is null.
inline Array binary_array(const std::vector<std::string>& cells) {
  arrow::BinaryBuilder builder;
  for (const std::string& cell : cells)
    PARQUET_THROW_NOT_OK(cell.empty() ? builder.AppendNull() : builder.Append(cell));
  PARQUET_ASSIGN_OR_THROW(Array array, builder.Finish());
  return array;
}

struct ParquetOptions {
  int64_t group_rows = 1 << 20;
  int64_t page_bytes = 1 << 20;
  arrow::Compression::type codec = arrow::Compression::SNAPPY;
  std::optional<parquet::Encoding::type> encoding;  // A dictionary, if there is none.
  bool pages_v2 = false;
  bool int96 = false;
  bool integer_decimals = false;
  bool nullable = true;
};

// Each of `parts` starts a row group, even if it has no rows.
inline Path write_parquet_parts(const Path& path, const std::vector<NamedArrays>& parts,
                                const ParquetOptions& options = {}) {
  parquet::WriterProperties::Builder format;
  format.compression(options.codec)->data_pagesize(options.page_bytes)->write_batch_size(100);
  format.enable_page_checksum();
  if (options.encoding) format.disable_dictionary()->encoding(*options.encoding);
  if (options.pages_v2) format.data_page_version(parquet::ParquetDataPageVersion::V2);
  if (options.integer_decimals) format.enable_store_decimal_as_integer();
  parquet::ArrowWriterProperties::Builder types;
  if (options.int96) types.enable_deprecated_int96_timestamps();

  arrow::FieldVector fields;
  for (const auto& [name, array] : parts.at(0))
    fields.push_back(arrow::field(name, array->type(), options.nullable));
  const auto schema = arrow::schema(fields);
  PARQUET_ASSIGN_OR_THROW(const auto file, arrow::io::FileOutputStream::Open(path.string()));
  PARQUET_ASSIGN_OR_THROW(const auto writer,
                          parquet::arrow::FileWriter::Open(*schema, arrow::default_memory_pool(),
                                                           file, format.build(), types.build()));
  for (const NamedArrays& part : parts) {
    arrow::ArrayVector arrays;
    for (const auto& column : part) arrays.push_back(column.second);
    PARQUET_THROW_NOT_OK(
        writer->WriteTable(*arrow::Table::Make(schema, arrays), options.group_rows));
  }
  PARQUET_THROW_NOT_OK(writer->Close());
  PARQUET_THROW_NOT_OK(file->Close());
  return path;
}

inline Path write_parquet(const Path& path, const NamedArrays& columns,
                          const ParquetOptions& options = {}) {
  return write_parquet_parts(path, {columns}, options);
}

}  // namespace clickmill
