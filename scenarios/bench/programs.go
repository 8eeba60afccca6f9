package bench

func (o Options) findPrograms() ([]string, error) { return nil, nil }
