// [CONFIGURED-VERSION] TASK ADDRESS GROUP: one task of trial.py, with sarama.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"reflect"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// sarama leaves SCRAM's messages to the application.
type conversation struct{ *scram.ClientConversation }

func (c *conversation) Begin(user, password, as string) error {
	c.ClientConversation = must(scram.SHA256.NewClient(user, password, as)).NewConversation()
	return nil
}

// Marks one record, which is committed as the session ends.
type reader struct{ stop func() }

func (reader) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (reader) Cleanup(sarama.ConsumerGroupSession) error { return nil }
func (r reader) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	if record, ok := <-claim.Messages(); ok {
		session.MarkMessage(record, "")
		r.stop()
	}
	return nil
}

func main() {
	config, args := sarama.NewConfig(), os.Args[1:]
	if len(args) == 4 {
		config.Version, args = must(sarama.ParseKafkaVersion(args[0])), args[1:]
	}
	task, brokers, group := args[0], args[1:2], args[2]
	switch task {
	case "lag":
		client := must(sarama.NewClient(brokers, config))
		offsets := must(sarama.NewOffsetManagerFromClient(group, client))
		commit, _ := must(offsets.ManagePartition("orders", 0)).NextOffset()
		fmt.Println("lag", must(client.GetOffset("orders", 0, sarama.OffsetNewest))-commit)
	case "consume":
		ctx, stop := context.WithCancel(context.Background())
		consumer := must(sarama.NewConsumerGroup(brokers, group, config))
		check(consumer.Consume(ctx, []string{"orders"}, reader{stop}))
		fmt.Println("consumed")
	case "produce":
		config.Producer.Return.Successes = true
		config.Producer.Partitioner = sarama.NewManualPartitioner
		record := sarama.ProducerMessage{Topic: "orders", Partition: 2, Value: sarama.StringEncoder("v")}
		_, _, err := must(sarama.NewSyncProducer(brokers, config)).SendMessage(&record)
		check(err)
		fmt.Println("produced")
	default:
		sasl := &config.Net.SASL
		sasl.Enable, sasl.Mechanism = true, sarama.SASLMechanism(task)
		sasl.User, sasl.Password = "app", "app-secret"
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &conversation{} }
		if !config.Version.IsAtLeast(sarama.V1_0_0_0) {
			// From 1.41 on, no login works with so low a Version unless the application does this.
			sasl.Version = sarama.SASLHandshakeV0
			if asks := reflect.ValueOf(config).Elem().FieldByName("ApiVersionsRequest"); asks.IsValid() {
				asks.SetBool(false)
			}
		}
		fmt.Println("partitions", len(must(must(sarama.NewClient(brokers, config)).Partitions("orders"))))
	}
}
