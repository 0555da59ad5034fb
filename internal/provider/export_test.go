package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// ComparingServer is the provider, but the framework makes every plan. Where the short cut would have made one, it
// passes both to compare.
type ComparingServer struct {
	*server

	compare func(short, framework *tfprotov6.PlanResourceChangeResponse)
}

func NewComparingServer(compare func(short, framework *tfprotov6.PlanResourceChangeResponse)) ComparingServer {
	return ComparingServer{newServer(&holdfast{}), compare}
}

func (s ComparingServer) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	short := s.planUnchanged(ctx, req)
	framework, err := s.frameworkServer.PlanResourceChange(ctx, req)
	if short != nil && err == nil {
		s.compare(short, framework)
	}
	return framework, err
}
