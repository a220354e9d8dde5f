// Joins batches on the host, one at a time.
#pragma once

#include <algorithm>
#include <headrace/error.hpp>
#include <headrace/table.hpp>
#include <memory>
#include <utility>
#include <vector>

#include "device/growing_array.hpp"
#include "device/memory.hpp"

namespace headrace {

/// Gives the same batch as `concatenate`, but does not need all the parts and the result at once.
class GrowingBatch {
 public:
  /// Returns whether the item lies on the host and has no text, whose indices a join may change.
  static bool accepts(const Item& item) {
    const auto is_on_host = [](const Buffer& buffer) { return buffer.device() == Device::cpu; };
    const auto has_text = [](const Column& column) { return column.texts != nullptr; };
    const auto* table = dynamic_cast<const Table*>(item.batch.get());
    return std::ranges::all_of(item.batch->buffers, is_on_host) &&
           (table == nullptr || std::ranges::none_of(table->columns, has_text));
  }

  explicit GrowingBatch(const Item& first)
      : batch_(first.clone(*first.batch)),
        whole_{batch_, first.clone},
        arrays_(std::make_shared<std::vector<GrowingArray>>(batch_->buffers.size())) {
    copy_rows(*first.batch);
  }

  /// Throws if the item's shape differs from that of the first.
  void append(const Item& item) {
    if (!batch_->same_shape(*item.batch)) throw Error("the rows change shape within the stream");
    batch_->append_members(*item.batch);
    batch_->count += item.batch->count;
    copy_rows(*item.batch);
  }

  Item finish() && {
    batch_->row_keys = RowKeys::concatenate(std::exchange(keys_, {}));
    return std::move(whole_);
  }

 private:
  void copy_rows(const Batch& part) {
    for (std::size_t index = 0; index < arrays_->size(); ++index) {
      GrowingArray& array = (*arrays_)[index];
      array.append(part.buffers[index].as<std::byte>());
      batch_->buffers[index] = borrowed_buffer(array.bytes(), arrays_, nullptr);
    }
    keys_.push_back(part.row_keys);
  }

  std::shared_ptr<Batch> batch_;
  Item whole_;  ///< It refers to `batch_`.
  std::shared_ptr<std::vector<GrowingArray>> arrays_;
  std::vector<RowKeys> keys_;
};

}  // namespace headrace
