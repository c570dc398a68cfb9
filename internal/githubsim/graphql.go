package githubsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

// GraphQLPath is where an Enterprise Server has that API.
const GraphQLPath = "/api/graphql"

// graphSchema has the part of GitHub's that the simulator answers. A request for anything else is refused.
var graphSchema = sync.OnceValue(func() *ast.Schema {
	return gqlparser.MustLoadSchema(&ast.Source{Input: `
scalar GitObjectID
interface Node { id: ID! }
type PullRequest implements Node { id: ID!, closed: Boolean!, isInMergeQueue: Boolean! }
type CheckSuite implements Node { id: ID!, workflowRun: WorkflowRun }
type WorkflowRun { event: String!, workflow: Workflow! }
type Workflow { id: ID!, name: String! }
type MergeQueueEntry { position: Int! }
input EnqueuePullRequestInput { pullRequestId: ID!, expectedHeadOid: GitObjectID, jump: Boolean }
input DequeuePullRequestInput { id: ID! }
type QueuePayload { clientMutationId: String, mergeQueueEntry: MergeQueueEntry }
type User { login: String!, databaseId: Int }
type Query { viewer: User!, node(id: ID!): Node, nodes(ids: [ID!]!): [Node]! }
type Mutation {
  enqueuePullRequest(input: EnqueuePullRequestInput!): QueuePayload
  dequeuePullRequest(input: DequeuePullRequestInput!): QueuePayload
}`})
})

// graphObject holds an object's fields: scalars, objects, lists of objects, or a graphError for one that is refused.
type graphObject map[string]any

type graphError struct {
	Type    string `json:"type,omitempty"`
	Message string `json:"message"`
}

func errGraphForbidden() graphError {
	return graphError{"FORBIDDEN", "Resource not accessible by integration"}
}

type graphArguments struct {
	ID    string
	IDs   []string
	Input struct{ ID, PullRequestID, ExpectedHeadOid string }
}

// serveGraphQL answers 200 to whoever has logged in, whatever went wrong.
func (s *Server) serveGraphQL(req *http.Request, body []byte) reply {
	defer s.lock()()
	who, err := s.authenticate(req)
	if err != nil || who.account == nil {
		return failed(cmp.Or(err, errUnauthenticated()))
	}
	c := &graphCall{call: call{Server: s, req: req, body: body, who: who}}
	var in struct {
		Query     string
		Variables map[string]any
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	data := c.run(in.Query, in.Variables)
	return ok(struct {
		Data   graphObject  `json:"data,omitempty"`
		Errors []graphError `json:"errors,omitempty"`
	}{data, c.errors})
}

type graphCall struct {
	call
	errors []graphError
}

func (c *graphCall) run(query string, given map[string]any) graphObject {
	document, problems := gqlparser.LoadQueryWithRules(graphSchema(), query, nil)
	if len(problems) > 0 {
		c.errors = append(c.errors, graphError{Message: problems.Error()})
		return nil
	}
	operation := document.Operations[0]
	variables, err := validator.VariableValues(graphSchema(), operation, given)
	if err != nil {
		c.errors = append(c.errors, graphError{Message: err.Error()})
		return nil
	}
	root := graphObject{}
	for _, selection := range operation.SelectionSet {
		field, isField := selection.(*ast.Field)
		var args graphArguments
		if !isField || json.Unmarshal(encode(field.ArgumentMap(variables)), &args) != nil {
			continue
		}
		switch field.Name {
		case "viewer":
			root[field.Name] = graphObject{"login": c.who.account.login, "databaseId": c.who.account.id}
		case "node":
			root[field.Name] = c.node(args.ID)
		case "nodes":
			root[field.Name] = each(args.IDs, c.node)
		case "enqueuePullRequest":
			root[field.Name] = c.mutateQueue(args.Input.PullRequestID, func(p *Pull) error { return p.joinQueue(c.who.account, args.Input.ExpectedHeadOid) })
		case "dequeuePullRequest":
			root[field.Name] = c.mutateQueue(args.Input.ID, func(p *Pull) error { return p.dequeue(c.who.account) })
		}
	}
	return c.selectFrom(root, operation.SelectionSet)
}

// selectFrom returns only what was asked for.
func (c *graphCall) selectFrom(object graphObject, selections ast.SelectionSet) graphObject {
	out := graphObject{}
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			out[s.Alias] = c.complete(object[s.Name], s.SelectionSet)
		case *ast.InlineFragment:
			if object["__typename"] == s.TypeCondition {
				for name, value := range c.selectFrom(object, s.SelectionSet) {
					out[name] = value
				}
			}
		}
	}
	return out
}

func (c *graphCall) complete(value any, selections ast.SelectionSet) any {
	switch v := value.(type) {
	case graphError:
		c.errors = append(c.errors, v)
		return nil
	case graphObject:
		return c.selectFrom(v, selections)
	case []any:
		return each(v, func(item any) any { return c.complete(item, selections) })
	}
	return value
}

func (c *graphCall) pullOf(id string) *Pull {
	for _, r := range c.repos {
		if p := find(r.pulls, func(p *Pull) bool { return identity(p.id).NodeID == id }); p != nil && c.who.may(r, read("pull_requests")) {
			return p
		}
	}
	return nil
}

func errNoNode(id string) graphError {
	return graphError{"NOT_FOUND", fmt.Sprintf("Could not resolve to a node with the global id of '%s'", id)}
}

func (c *graphCall) node(id string) any {
	if p := c.pullOf(id); p != nil {
		return graphObject{"__typename": "PullRequest", "id": id, "closed": !p.isOpen(), "isInMergeQueue": p.isQueued()}
	}
	for _, r := range c.repos {
		suite := find(r.checkSuites, func(suite *checkSuite) bool { return identity(suite.id).NodeID == id })
		if suite == nil || !c.who.may(r, read("checks")) {
			continue
		}
		object := graphObject{"__typename": "CheckSuite", "id": id}
		// Whether a public repository's need the permission is not known, so here they do.
		if run := suite.workflow; run != nil && !c.who.holds(r, read("actions")) {
			object["workflowRun"] = errGraphForbidden()
		} else if run != nil {
			object["workflowRun"] = graphObject{"event": run.event, "workflow": graphObject{"id": identity(run.workflow.id).NodeID, "name": run.workflow.Name}}
		}
		return object
	}
	return errNoNode(id)
}

func (c *graphCall) mutateQueue(id string, change func(*Pull) error) any {
	p := c.pullOf(id)
	switch {
	case p == nil:
		return errNoNode(id)
	case !c.who.holds(p.repo, write("contents")):
		return errGraphForbidden()
	}
	if err := change(p); err != nil {
		return graphError{"UNPROCESSABLE", err.Error()}
	}
	return graphObject{"mergeQueueEntry": graphObject{"position": 1}}
}
