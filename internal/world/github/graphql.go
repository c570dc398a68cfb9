package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// variables are those of every GraphQL request here.
type variables struct {
	ID   string   `json:"id,omitempty"`
	IDs  []string `json:"ids,omitempty"`
	Head string   `json:"head,omitempty"`
}

// graph makes a GraphQL request. Its errors come with status 200, and perhaps beside some of the data.
func graph[Data any](ctx context.Context, client *gh.Client, action, query string, given variables) (Data, error) {
	path := "graphql"
	if strings.HasSuffix(client.BaseURL.Path, "/v3/") {
		path = "../graphql"
	}
	var reply struct {
		Data   Data
		Errors []struct{ Type, Message string }
	}
	err := send(ctx, client, action, http.MethodPost, path, struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{query, given}, &reply)
	if err != nil || len(reply.Errors) == 0 {
		return reply.Data, err
	}
	switch first := reply.Errors[0]; {
	case first.Type == "RATE_LIMITED":
		return reply.Data, fault.Passing(fmt.Errorf("%s: %w", action, errRateLimited), time.Minute)
	case strings.HasPrefix(first.Message, "Something went wrong"):
		return reply.Data, fault.Passing(fmt.Errorf("%s: GitHub met an error of its own", action), 0)
	default:
		return reply.Data, fault.Fixable("could not %s: %w", action, &Refusal{http.StatusUnprocessableEntity, first.Message})
	}
}

// unlessLasting drops an error that only says that this server, or this token, does not offer something.
func unlessLasting(err error) error {
	if _, passing := fault.RetryAfter(err); passing {
		return err
	}
	return nil
}
