#pragma once

#include <memory>

#include "inference/tower.h"
#include "ps/table_client.h"
#include "worker/batch_reader.h"

namespace clickmill {

// Brings each training step its table rows, and takes its gradients to the table.
// A batch passes through request(), receive(), start() and push(), each in the order of the
// batches. It borrows the tower and the client, and belongs to the tower's thread.
class TrainingRows {
 public:
  virtual ~TrainingRows() = default;

  // How many batches should be requested and not yet started.
  virtual size_t batches_ahead() const = 0;

  virtual void request(Work& work, const TableClient::Pull& pull) = 0;
  // Waits for the rows. Returns how many epochs the foremost worker has trained.
  virtual double receive(Work& work) = 0;
  // `table_scale` multiplies the table's learning rates.
  virtual void start(Work& work, double tower_rate, float table_scale) = 0;
  // Once the tower has finished the step. `gradients` is used as scratch.
  virtual void push(Work& work, std::vector<KeyRows>& gradients) = 0;
  // Returns once the servers have all that was trained. No batch may be under way.
  virtual void flush() = 0;
};

// Pulls and pushes each batch's rows. For a tower on a GPU, another thread does that.
std::unique_ptr<TrainingRows> rows_from_servers(Tower& tower, TableClient& table);

}  // namespace clickmill
