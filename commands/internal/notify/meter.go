package notify

import "github.com/prometheus/client_golang/prometheus"

type meter struct {
	sent *prometheus.CounterVec
	late *prometheus.GaugeVec
}

func newMeter() meter {
	return meter{
		sent: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "planledger_notifications_total", Help: "Tries to send a notification, by their result: sent or failed.",
		}, []string{"endpoint", "result"}),
		late: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "planledger_notification_delay_seconds", Help: "The age of the notification that an endpoint has failed to take, or 0.",
		}, []string{"endpoint"}),
	}
}
