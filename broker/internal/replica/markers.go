package replica

import "github.com/brokerlab/brokerlab/net/batch"

// OnMarker calls appended as soon as a marker is in the log of one of the topic's partitions that this broker leads.
func (m *Manager) OnMarker(topic string, appended func(p *Partition, marker batch.Batch)) {
	m.markerHooks[topic] = appended
}

// storeMarker appends the marker that ends a transaction. Of the topic's rules, only the type of timestamp applies to it.
func (p *Partition) storeMarker(write *Write) (err error) {
	marker, _ := write.Batch.Marker()
	if write.RaisesEpoch {
		if err := p.log.CheckEpochBump(marker); err != nil {
			return err
		}
	}
	if p.config.appendTime {
		write.Batch.StampAppendTime(p.manager.host.Wall().UnixMilli())
	}
	if write.Appended, err = p.store(write.Batch, nil); err != nil {
		return err
	}
	// A marker that raises the epoch has no bearing on a transaction of the new one.
	if g := p.leading.guards[marker.ProducerID]; g != nil && (g.epoch != marker.ProducerEpoch || !g.outlastsMarker(write.RaisesEpoch)) {
		delete(p.leading.guards, marker.ProducerID)
	}
	if appended := p.manager.markerHooks[p.name.Topic]; appended != nil {
		appended(p, write.Batch)
	}
	return nil
}
