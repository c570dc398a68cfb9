package githubsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// The simulator answers pushes itself and leaves only the pack to git, so that
// a ref is checked and moved under the same lock as any other change to it.

const (
	pushCapabilities = "report-status delete-refs side-band-64k quiet atomic ofs-delta object-format=sha1"
	maxBandPayload   = 65515
)

type pushCommand struct{ before, after, ref string }

type pushRequest struct {
	commands     []pushCommand
	capabilities []string
	pack         []byte
}

func (r *Repo) advertiseForPush() string {
	var lines []string
	for _, name := range r.git.RefNames("refs/") {
		if !strings.HasPrefix(name, pullsPrefix) {
			lines = append(lines, r.git.Ref(name).SHA+" "+name)
		}
	}
	if len(lines) == 0 {
		lines = []string{gitdb.ZeroSHA + " capabilities^{}"}
	}
	lines[0] += "\x00" + pushCapabilities
	return strings.Join(each(lines, func(line string) string { return packet(line + "\n") }), "") + flushPacket
}

func parsePush(body []byte) (pushRequest, error) {
	var push pushRequest
	for len(body) >= 4 {
		size, err := strconv.ParseUint(string(body[:4]), 16, 16)
		if err == nil && size == 0 {
			push.pack = body[4:]
			return push, nil
		}
		if err != nil || size < 4 || int(size) > len(body) {
			break
		}
		line, capabilities, _ := strings.Cut(string(body[4:size]), "\x00")
		push.capabilities = append(push.capabilities, strings.Fields(capabilities)...)
		// Other lines name a shallow clone's boundary, which a whole history has no use for.
		if fields := strings.Fields(line); len(fields) == 3 {
			push.commands = append(push.commands, pushCommand{fields[0], fields[1], fields[2]})
		}
		body = body[size:]
	}
	return push, errors.New("malformed push")
}

func (r *Repo) servePush(ctx context.Context, who caller, body []byte) ([]byte, error) {
	push, err := parsePush(body)
	// Before a large push, git probes with one that has no commands.
	if err != nil || len(push.commands) == 0 {
		return nil, err
	}
	if len(push.pack) > 0 {
		if err := r.git.Unpack(ctx, push.pack); err != nil {
			return nil, err
		}
	}

	defer r.s.lock()()
	doomed := slices.Contains(push.capabilities, "atomic") && slices.ContainsFunc(push.commands, func(cmd pushCommand) bool {
		_, no := r.vetCommand(who, cmd)
		return no != nil
	})
	report, remarks := packet("unpack ok\n"), ""
	for _, cmd := range push.commands {
		change, no := r.vetCommand(who, cmd)
		if no == nil && doomed {
			no = plainRejection("atomic transaction failed")
		}
		if no != nil {
			report += packet("ng " + cmd.ref + " " + no.reason + "\n")
			remarks += no.remote
			continue
		}
		if err := r.apply(who.account, change, kindOf(change)); err != nil {
			return nil, err
		}
		report += packet("ok " + cmd.ref + "\n")
	}
	report += flushPacket
	if slices.Contains(push.capabilities, "side-band-64k") {
		report = sideBand("\x02", remarks) + sideBand("\x01", report) + flushPacket
	}
	return []byte(report), nil
}

func (r *Repo) vetCommand(who caller, cmd pushCommand) (refChange, *rejection) {
	change := r.changeTo(cmd.ref, gitdb.Ref{})
	if cmd.after != gitdb.ZeroSHA {
		var err error
		if change.to, err = r.refValue(cmd.ref, cmd.after); err != nil {
			return change, plainRejection("missing necessary objects")
		}
	}
	if change.before() != cmd.before && !strings.HasPrefix(cmd.ref, pullsPrefix) {
		problem := fmt.Sprintf("is at %s but expected %s", cmp.Or(change.from.SHA, "nothing"), cmd.before)
		if cmd.before == gitdb.ZeroSHA {
			problem = "reference already exists"
		}
		return change, plainRejection(fmt.Sprintf("cannot lock ref '%s': %s", cmd.ref, problem))
	}
	return change, r.vet(who, change)
}

func sideBand(band, text string) string {
	var out strings.Builder
	for chunk := range slices.Chunk([]byte(text), maxBandPayload) {
		out.WriteString(packet(band + string(chunk)))
	}
	return out.String()
}
