#pragma once

#include "core/types/type.h"
#include "storage/formats/orc/metadata.h"
#include "storage/formats/orc/protobuf.h"

namespace osmia::engine::orc {

/// A node of a file's type tree. The root is a struct whose fields are the table's columns.
struct FileColumn {
  uint32_t id = 0;
  ColumnKind kind = ColumnKind::Struct;
  /// Of a field. An element, key or value has that of the field that it is in.
  std::string name = {};
  std::vector<FileColumn> children = {};

  /// Of a leaf: the SQL type that holds its values. Spark notes those that ORC lacks in an attribute, so a Long may be
  /// an interval, or a TIMESTAMP without a zone.
  Type leafType = {};
  /// A DECIMAL of Hive 0.11 or 0.12, whose values may have any digits.
  bool lacksPrecision = false;
  /// The file's streams for it hold only a mask of its values.
  bool isEncrypted = false;

  bool isLeaf() const {
    return kind != ColumnKind::List && kind != ColumnKind::Map && kind != ColumnKind::Struct &&
           kind != ColumnKind::Union;
  }

  /// Throws if it is of a kind that cannot be read.
  void checkIsReadable() const;
  /// Throws if that holds for any column in it.
  Type type() const;
};

struct FileSchema {
  /// Throws unless the footer's types form a tree with a struct at its root.
  static FileSchema parse(const Message& footer);
  /// Throws if ORC cannot hold a type.
  static FileSchema describe(const Schema& schema);

  void write(MessageWriter& footer) const;

  FileColumn root;
  size_t columnCount = 0;
};

}  // namespace osmia::engine::orc
