// TASK ADDRESS GROUP: one task of trial.py, with franz-go.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func connect(options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append(options, kgo.SeedBrokers(os.Args[2]))...))
}

func lag(client *kgo.Client, group string) int64 {
	commits := kmsg.NewPtrOffsetFetchRequest()
	commits.Group = group
	commits.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: "orders", Partitions: []int32{0}}}
	latest := kmsg.NewListOffsetsRequestTopicPartition()
	latest.Timestamp = -1
	ends := kmsg.NewPtrListOffsetsRequest()
	ends.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: "orders"}}
	ends.Topics[0].Partitions = append(ends.Topics[0].Partitions, latest)
	end := must(ends.RequestWith(ctx, client)).Topics[0].Partitions[0].Offset
	return end - must(commits.RequestWith(ctx, client)).Topics[0].Partitions[0].Offset
}

func main() {
	switch task, group := os.Args[1], os.Args[3]; task {
	case "lag":
		fmt.Println("lag", lag(connect(), group))
	case "consume":
		client := connect(kgo.ConsumerGroup(group), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
		for client.PollFetches(ctx).RecordIter().Done() {
		}
		check(client.CommitUncommittedOffsets(ctx))
		fmt.Println("consumed")
	case "produce":
		client := connect(kgo.RecordPartitioner(kgo.ManualPartitioner()))
		check(client.ProduceSync(ctx, &kgo.Record{Topic: "orders", Partition: 2}).FirstErr())
		fmt.Println("produced")
	default:
		mechanism := scram.Auth{User: "app", Pass: "app-secret"}.AsSha256Mechanism()
		if task == "PLAIN" {
			mechanism = plain.Auth{User: "app", Pass: "app-secret"}.AsMechanism()
		}
		request := kmsg.NewPtrMetadataRequest()
		request.Topics = []kmsg.MetadataRequestTopic{{Topic: kmsg.StringPtr("orders")}}
		reply := must(request.RequestWith(ctx, connect(kgo.SASL(mechanism))))
		fmt.Println("partitions", len(reply.Topics[0].Partitions))
	}
}
