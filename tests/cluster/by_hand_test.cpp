#include <list>

#include "net/channel.h"
#include "net/join_file.h"
#include "proto/control.pb.h"
#include "tests/cluster/long_job.h"

namespace clickmill {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class ByHand : public LongJob {
 protected:
  Words scheduler(const Words& more) const {
    return clickmill_command(
        Words{"scheduler", "--json", "--out", model, "--set", "cluster.interface=lo"} +
        long_job(more));
  }
  Words member(const std::string& role) const {
    return clickmill_command({role, "--join", model, "--threads", "1"});
  }
};

TEST_F(ByHand, RolesStartInAnyOrderAndWorkersJoinAndLeave) {
  Process first(member("worker"));
  Process server(member("server"));
  Process job(scheduler({"--workers", "1", "--servers", "1"}));
  save_midway(job);
  ::kill(first.pid(), SIGTERM);
  EXPECT_EQ(first.wait().exit_code, 0);
  Process second(member("worker"));
  Process third(member("worker"));
  const auto result = job.wait().json();
  for (Process* each : {&server, &second, &third}) EXPECT_EQ(each->wait().exit_code, 0);
  EXPECT_EQ(result["worker_seconds"].size(), 3);
  EXPECT_EQ(result["restarts"], 0);
  expect_whole(result);
}

TEST_F(ByHand, TheOthersFinishWithoutALostWorkerAndWaitForANewServer) {
  const Words secret = {"env", "CLICKMILL_SECRET=sixteen letters or more"};
  Process job(secret + scheduler({"--workers", "2"}));
  job.wait_for_message("listens at");
  const std::string address = find_join_info(model).addresses.at(0).substr(6);
  std::list<Process> members;
  for (const char* role : {"server", "worker", "worker"})
    members.emplace_back(secret + clickmill_command({role, "--join", address, "--threads", "1"}));
  save_midway(job);
  members.pop_back();
  members.pop_front();
  Process server(member("server"));
  const auto result = job.wait().json();
  EXPECT_GE(result["restarts"], 1);
  expect_whole(result);
}

TEST_F(ByHand, TheJobIsSavedBeforeItsLastWorkerOrAServerGoes) {
  for (const bool server_goes : {false, true}) {
    Process worker(member("worker"));
    Process server(member("server"));
    Process job(scheduler({"--resume"}));
    save_midway(job);
    FolderWatch watch(model);
    ::kill((server_goes ? server : worker).pid(), SIGTERM);
    watch.wait_for_new("draft-");
    worker.wait();
    if (!server_goes) ::kill(job.pid(), SIGTERM);
    EXPECT_EQ(job.wait().exit_code, kExitSignalBase + SIGTERM);
    server.wait();
  }
  expect_whole(train(long_job({"--resume"})));
}

TEST_F(ByHand, WhatCannotWorkEndsPromptlyAndSaysWhy) {
  const auto last_line = [](Process& process, int exit_code) {
    const Finished run = process.wait();
    EXPECT_EQ(run.exit_code, exit_code) << run.err;
    return lines_of(run.err).back();
  };
  Process lonely(member("worker") + Words{"--join-timeout", "0.5"});
  EXPECT_THAT(last_line(lonely, kExitFailure), HasSubstr("no job runs in"));

  Process server(member("server"));
  Process waiting(scheduler({"--set", "cluster.join_timeout=3"}));
  waiting.wait_for_message("listens at");
  const std::string address = find_join_info(model).addresses.at(0);
  const Words other = {"train", "--model", "lr", "--data", fresh, "--out", dir / "other", "--set"};
  expect_refusal(
      run_clickmill(other + Words{"cluster.interface=lo", "--set",
                                  "cluster.port=" + address.substr(address.rfind(':') + 1)}),
      "Address already in use");
  expect_refusal(run_clickmill(other + Words{"cluster.interface=nowhere0"}),
                 "no IPv4 interface of that name");
  expect_refusal(run_clickmill({"worker", "--join", address}), "CLICKMILL_SECRET");
  for (Process* each : {&waiting, &server})
    EXPECT_THAT(last_line(*each, kExitFailure), HasSubstr("only 0 of 1 worker and 1 of 1 server"));
}

TEST_F(ByHand, AnotherVersionIsRefused) {
  Process job(scheduler({}));
  job.wait_for_message("listens at");
  const JoinInfo join_info = find_join_info(model);
  Network network({join_info.secret});
  Channel channel = Channel::connect(network, join_info.addresses.at(0), 30s);
  pb::Report report;
  report.mutable_hello()->set_version("0.0.1");
  channel.send(report);
  const Finished run = job.wait();
  EXPECT_EQ(run.exit_code, kExitBadInput);
  EXPECT_THAT(run.err, HasSubstr(R"(runs clickmill "0.0.1")"));
}

TEST_F(ByHand, TwoJobsOnOneHostDoNotMixAndEachKeepsItsLogs) {
  const Words tcp = {"--workers", "2", "--set", "cluster.interface=lo"};
  Process first(clickmill_command(training(long_job(tcp))));
  first.wait_for_message("training deepfm");
  EXPECT_EQ(train(Words{"--data", fresh, "--model", "lr", "--out", dir / "other"} + tcp)["rows"],
            5000);
  const auto result = first.wait().json();
  expect_whole(result);
  EXPECT_GT(result["busy_workers"], 1);
  EXPECT_GT(result["batches_in_flight"], result["busy_workers"]);
  EXPECT_GT(result["worker_seconds"]["worker-1"]["computing"], 0);

  const auto logs = files_in(model / "logs");

  EXPECT_THAT(logs,
              testing::ElementsAre(testing::Key("metrics.jsonl"), testing::Key("scheduler.log"),
                                   testing::Key("server-0.log"), testing::Key("worker-0.log"),
                                   testing::Key("worker-1.log")));
  std::map<std::string, int64_t> rows;
  for (const std::string& line : lines_of(logs.at("metrics.jsonl"))) {
    const auto event = nlohmann::json::parse(line);
    rows[event["event"]] += event.value("rows", 0);
  }
  for (const char* event : {"epoch", "worker", "checkpoint"})
    EXPECT_EQ(rows[event], kRows) << event;
}

}  // namespace
}  // namespace clickmill
