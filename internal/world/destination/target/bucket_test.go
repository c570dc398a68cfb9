package target_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/chartwright/chartwright/internal/e2e/testenv/s3server"
)

const accessKey, secretKey = "publisher", "not-a-real-secret"

// store is a real S3 server with the bucket "charts", which anyone may read.
type store struct {
	url    *url.URL
	client *minio.Client
}

func startStore(t *testing.T) store {
	client := s3server.Start(t, accessKey, secretKey)
	return store{client.EndpointURL(), client}
}

func (s store) put(t *testing.T, key, text string, options minio.PutObjectOptions) error {
	_, err := s.client.PutObject(t.Context(), "charts", key, strings.NewReader(text), int64(len(text)), options)
	return err
}

// checkout publishes below a prefix, through an endpoint.
func (store) checkout(t *testing.T, endpoint, prefix, more string) *checkout {
	c := newCheckout(t)
	c.env = append(c.env, "AWS_ACCESS_KEY_ID="+accessKey, "AWS_SECRET_ACCESS_KEY="+secretKey)
	c.configure(fmt.Sprintf("s3: {bucket: charts, dir: %s, endpoint: %q%s}", prefix, endpoint, more))
	return c
}

func (s store) site(prefix string) string { return s.url.String() + "/charts/" + prefix }

func TestS3(t *testing.T) {
	t.Parallel()
	s := startStore(t)
	for name, test := range map[string]func(*testing.T){
		"Helm pulls":                          s.helmPulls,
		"the server honours If-Match":         s.honoursIfMatch,
		"twenty publishers lose nothing":      s.twentyPublishers,
		"killed at each step":                 s.killedAtEachStep,
		"a store without conditions":          s.withoutConditions,
		"an unreadable index is not replaced": s.unreadableIndex,
		"R2 weakens what it compresses":       s.weakETags,
		"Ceph takes only a bare ETag":         s.bareETags,
	} {
		t.Run(name, test)
	}
}

func (s store) helmPulls(t *testing.T) {
	c := s.checkout(t, s.url.String(), "pull/stable", ", sign: release")
	verified := c.withKey()
	c.chart("web", "2.2.5+2")
	c.wantPulled(s.site("pull/stable"), c.publish("published", "--wait", "1m")[0], verified...)
	c.publish("unchanged", "--compare")

	must(t, s.client.RemoveObject(t.Context(), "charts", "pull/stable/index.yaml", minio.RemoveObjectOptions{}))
	wantText(t, c.run("chartwright", "verify", "--repair"), "repaired    web 2.2.5+2")
	c.run("chartwright", "yank", "web", "2.2.5+2")
	wantText(t, c.run("chartwright", "publish", "--compare"), "was yanked")

	c.env = append(c.env, "AWS_SECRET_ACCESS_KEY=mistyped-secret")
	if out := c.fails("publish"); !strings.Contains(out, "check the access key") || strings.Contains(out, "mistyped-secret") {
		t.Errorf("a wrong key gave:\n%s", out)
	}
}

// honoursIfMatch is what makes the next test mean something: of rivals for one ETag, exactly one wins.
func (s store) honoursIfMatch(t *testing.T) {
	must(t, s.put(t, "contested", "first", minio.PutObjectOptions{}))
	info, err := s.client.StatObject(t.Context(), "charts", "contested", minio.StatObjectOptions{})
	must(t, err)
	var rivals sync.WaitGroup
	statuses := make([]int, 4) // the server makes rivals queue for a lock, seconds at a time
	for i := range statuses {
		rivals.Go(func() {
			var options minio.PutObjectOptions
			options.SetMatchETag(info.ETag)
			statuses[i] = minio.ToErrorResponse(s.put(t, "contested", fmt.Sprint(i), options)).StatusCode
		})
	}
	rivals.Wait()
	if refused := strings.Count(fmt.Sprint(statuses), "412"); refused != len(statuses)-1 {
		t.Fatalf("%d of %d rivals were refused: %v", refused, len(statuses), statuses)
	}
}

func (s store) twentyPublishers(t *testing.T) {
	var publishers sync.WaitGroup
	for i := range 20 {
		c := s.checkout(t, s.url.String(), "race", "")
		c.chart(fmt.Sprint("chart", i%4), fmt.Sprintf("1.%d.0", i))
		c.chart("common", "1.0.0")
		publishers.Go(func() {
			if out, err := c.command("chartwright", "publish").CombinedOutput(); err != nil {
				t.Errorf("publisher %d: %v\n%s", i, err, out)
			}
		})
	}
	publishers.Wait()
	wantText(t, s.checkout(t, s.url.String(), "race", "").run("chartwright", "verify"), "21 entries, 0 problems")
}

func (s store) killedAtEachStep(t *testing.T) {
	var k killer
	proxy := httputil.NewSingleHostReverseProxy(s.url)
	front := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !k.step() {
			proxy.ServeHTTP(w, r)
		}
	}))
	c := s.checkout(t, front, "kill", ", sign: release")
	verified := c.withKey()
	c.chart("web", "1.0.0")
	c.publish("published")
	for n, killed := 1, true; killed; n++ {
		c.chart("web", fmt.Sprintf("1.%d.0", n))
		if killed = k.publish(c, n); !killed && n <= 6 {
			t.Fatalf("publishing took only %d steps", n-1)
		}
		c.run("chartwright", "verify", s.site("kill"))
		last := c.publish("")[0]
		_, err := s.client.StatObject(t.Context(), "charts", fmt.Sprintf("kill/web-1.%d.0.tgz.prov", n), minio.StatObjectOptions{})
		if must(t, err); !killed {
			wantText(t, c.run("chartwright", "verify"), fmt.Sprintf("%d entries, 0 problems", n+1))
			c.wantPulled(s.site("kill"), last, verified...)
		}
	}
}

func (s store) withoutConditions(t *testing.T) {
	proxy := httputil.NewSingleHostReverseProxy(s.url)
	careless := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-Match") != "" {
			w.Header().Set("ETag", `"1"`)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	c := s.checkout(t, careless, "careless", "")
	c.chart("web", "1.0.0")
	wantText(t, c.fails("publish"), "does not honour If-Match")
}

func (s store) unreadableIndex(t *testing.T) {
	must(t, s.put(t, "damaged/index.yaml", "<html>Bad gateway</html>", minio.PutObjectOptions{}))
	c := s.checkout(t, s.url.String(), "damaged", "")
	c.chart("web", "1.0.0")
	wantText(t, c.fails("publish"), "s3://charts/damaged/index.yaml is left as it is")
	if _, err := s.client.StatObject(t.Context(), "charts", "damaged/web-1.0.0.tgz", minio.StatObjectOptions{}); err == nil {
		t.Error("the archive was written")
	}
}

// weakETags answers as Cloudflare does to a client that accepts gzip, and refuses a weak ETag as R2 does.
func (s store) weakETags(t *testing.T) {
	var always atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(s.url)
	proxy.ModifyResponse = func(resp *http.Response) error {
		compresses := always.Load() || resp.Request.Header.Get("Accept-Encoding") != "identity"
		if etag := resp.Header.Get("ETag"); etag != "" && resp.Request.Method == http.MethodGet && compresses {
			resp.Header.Set("ETag", "W/"+etag)
		}
		return nil
	}
	c := s.checkout(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("If-Match"), "W/") {
			w.WriteHeader(http.StatusPreconditionFailed)
			return
		}
		proxy.ServeHTTP(w, r)
	})), "weak", "")
	c.publishTwice()
	always.Store(true)
	c.chart("web", "3.0.0")
	wantText(t, c.fails("publish"), "weak ETag", "compress")
}

func (c *checkout) publishTwice() {
	for _, version := range []string{"1.0.0", "2.0.0"} {
		c.chart("web", version)
		c.publish("published")
	}
	wantText(c.t, c.run("chartwright", "verify"), "2 entries, 0 problems")
}

func (s store) bareETags(t *testing.T) {
	var (
		proxy = httputil.NewSingleHostReverseProxy(s.url)
		// bare is the status for a bare ETag. With none, the server judges it.
		bare atomic.Int32
	)
	c := s.checkout(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch match := r.Header.Get("If-Match"); {
		case strings.HasPrefix(match, `"`):
			w.WriteHeader(http.StatusPreconditionFailed)
		case match != "" && bare.Load() != 0:
			w.WriteHeader(int(bare.Load()))
		default:
			proxy.ServeHTTP(w, r)
		}
	})), "bare", "")
	c.publishTwice()
	c.chart("web", "3.0.0")
	for _, status := range []int32{http.StatusPreconditionFailed, http.StatusOK} {
		bare.Store(status)
		wantText(t, c.fails("publish"), "does not honour If-Match")
	}
}
