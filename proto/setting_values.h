#pragma once

#include "base/settings/settings.h"
#include "proto/model.pb.h"

namespace clickmill {

using SettingMessages = google::protobuf::RepeatedPtrField<pb::Setting>;

inline SettingMessages to_messages(const SettingValues& values) {
  SettingMessages messages;
  for (const auto& [key, items] : values) {
    pb::Setting& message = *messages.Add();
    message.set_key(key);
    message.mutable_items()->Assign(items.begin(), items.end());
  }
  return messages;
}

inline SettingValues to_values(const SettingMessages& messages) {
  SettingValues values;
  for (const pb::Setting& message : messages) {
    values[message.key()].assign(message.items().begin(), message.items().end());
  }
  return values;
}

}  // namespace clickmill
